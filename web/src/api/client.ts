import createClient from "openapi-fetch";
import type { paths } from "../../generated/api";
import { API } from "./scope";
import { tokenBytes } from "./token";
import type { ErrorBody } from "./types";

/** Something that went wrong, in words for a person. `status` is 0 when the daemon gave no answer. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly hint?: string,
    readonly status = 0,
    readonly code?: string,
  ) {
    super(message);
  }

  static from(thrown: unknown): Failure {
    if (thrown instanceof Failure) return thrown;
    return new Failure(thrown instanceof Error ? thrown.message : String(thrown));
  }
}

async function send(request: Request): Promise<Response> {
  if (tokenBytes()) request.headers.set("Authorization", `Bearer ${tokenBytes()}`);
  const response = await fetch(request, { cache: "no-store" }).catch(() => {
    throw new Failure("The daemon cannot be reached.", "Start it again with `octodeck`, then retry.");
  });
  if (response.ok) return response;
  // A proxy in between may answer with a page of its own.
  const body: Partial<ErrorBody> = await response.json().catch(() => ({}));
  throw new Failure(
    body.error ?? `The request failed with status ${response.status}.`,
    body.hint,
    response.status,
    body.code,
  );
}

/** Every refusal is thrown as a `Failure`. */
export const clientAt = (baseUrl: string) => createClient<paths>({ baseUrl, fetch: send });
export const api = clientAt(API);
export type Client = typeof api;

export async function dataOf<T>(request: Promise<{ data?: T }>): Promise<T> {
  const { data } = await request;
  if (data === undefined) throw new Failure("The daemon's answer was empty.");
  return data;
}

/** The options of a request whose path has one `{id}`. */
export const withId = (id: string) => ({ params: { path: { id } } });
