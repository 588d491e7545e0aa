import { local } from "../state/storage";

let token = local.read<string>("token") ?? "";

export function setToken(value: string) {
  token = value;
  local.write("token", value);
}

/** Reads the token from a link such as `http://127.0.0.1:8787/#token=…`. */
export function tokenInLink(link: string): string | undefined {
  const encoded = /#token=(.+)$/.exec(link)?.[1];
  try {
    return encoded && decodeURIComponent(encoded);
  } catch {
    return encoded;
  }
}

/** Moves the token out of the address bar, and so out of the history and of copied links. */
export function adoptTokenFromAddress(): boolean {
  const offered = tokenInLink(location.hash);
  if (!offered) return false;
  setToken(offered);
  history.replaceState(history.state, "", location.pathname + location.search);
  return true;
}

/** The token's UTF-8 bytes, one to a character, which is what headers and `btoa` take. */
export const tokenBytes = () => String.fromCharCode(...new TextEncoder().encode(token));

/** A browser cannot set headers on a socket, so the token travels as a subprotocol. */
export function openSocket(path: string): WebSocket {
  const encoded = btoa(tokenBytes()).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  const url = `${location.protocol === "https:" ? "wss" : "ws"}://${location.host}${path}`;
  return new WebSocket(url, token ? ["octodeck", `token.${encoded}`] : ["octodeck"]);
}
