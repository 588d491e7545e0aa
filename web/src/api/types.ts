// `npm run types` generates the schemas from docs/openapi.json.
import type { components } from "../../generated/api";

type Schemas = components["schemas"];

export type Attempt = Schemas["Attempt"];
export type DaemonEvent = Schemas["Event"];
export type Diff = Schemas["Diff"];
export type Digest = Schemas["Digest"];
export type DigestItem = Schemas["DigestItem"];
export type ErrorBody = Schemas["ErrorBody"];
export type Feedback = Schemas["Feedback"];
export type FileDiff = Schemas["FileDiff"];
export type Heading = Schemas["Heading"];
export type Item = Schemas["Item"];
export type Job = Schemas["Job"];
export type JobRequest = Schemas["StartJobRequest"];
export type Message = Schemas["Message"];
export type NewTentacle = Schemas["CreateTentacleRequest"];
export type NewTerminal = Schemas["CreateTerminalRequest"];
export type PermissionRequest = Schemas["PermissionRequest"];
export type Permissions = Schemas["Permissions"];
export type Project = Schemas["ProjectInfo"];
export type RecordEntry = Schemas["RecordEntry"];
export type Run = Schemas["Run"];
export type RunState = Schemas["RunState"];
export type Screen = Schemas["Screen"];
export type SearchHit = Schemas["SearchHit"];
export type SolveRequest = Schemas["SolveRequest"];
export type StrayLine = Schemas["StrayLine"];
export type SubItem = Schemas["SubItem"];
export type SwarmRequest = Schemas["SwarmRequest"];
export type Tentacle = Schemas["Tentacle"];
export type Terminal = Schemas["TerminalSnapshot"];
export type TerminalClientMessage = Schemas["TerminalClientMessage"];
export type TerminalServerMessage = Schemas["TerminalServerMessage"];
export type Terms = Schemas["Terms"];
export type Usage = Schemas["Usage"];
export type WorkspaceMode = Schemas["WorkspaceMode"];
