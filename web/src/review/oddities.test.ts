import { expect, test } from "vitest";
import { odditiesOf } from "./oddities";

const BARE = "\\ No newline at end of file";

test.each([
  [["-a", "+b"], []],
  [["-a", "+a\r"], ["line ends LF → CRLF"]],
  [["-a\r", "+a"], ["line ends CRLF → LF"]],
  [["-a\r", "+b\r"], []],
  [["-a", "+a", BARE], ["no final newline"]],
  [["-a", BARE, "+a"], ["final newline added"]],
  [["-a", BARE, "+b", BARE], []],
  [["-a", BARE], []],
])("a patch of %j is told as %j", (lines, oddities) => {
  expect(odditiesOf(["--- a/file", "+++ b/file", "@@ -1 +1 @@", ...lines, ""].join("\n"))).toEqual(oddities);
});
