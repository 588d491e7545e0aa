import { links } from "../model/route";
import { useTentacle } from "../state/useTentacles";
import { Link } from "./Link";

/** A link to a tentacle. A terminal may name one that does not exist, and then nothing is shown. */
export function TentacleName({ id }: { id: string }) {
  const tentacle = useTentacle(id);
  return tentacle && <Link href={links.tentacle(id)}>{tentacle.displayName}</Link>;
}
