"""Checks that real checklists read as FILES.tsv says, however they are saved, and that ticks are exact."""

import codecs
import csv
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from scratch_daemon import ScratchDaemon

LIST = ".octodeck/tentacles/list/todo.md"
ROUTE = "/api/deck/tentacles/list"
ENTRY = r"(?m)^([ \t>]*(?:[-*+]|\d+[.)]))"


def saved_as(text: str) -> Iterator[tuple[str, str, str]]:
    """Yields a name, the text and its encoding."""
    yield "as published", text, "utf-8"
    text = text.replace("\r\n", "\n")
    yield "BOM and CRLF", "\ufeff" + text.replace("\n", "\r\n"), "utf-8"
    yield "CR", text.replace("\n", "\r"), "utf-8"
    yield "no final line break", text.rstrip("\n"), "utf-8"
    yield "UTF-16LE and CRLF", "\ufeff" + text.replace("\n", "\r\n"), "utf-16-le"
    yield "UTF-16BE", "\ufeff" + text, "utf-16-be"
    yield "Windows-1252", text.encode("cp1252", "replace").decode("cp1252"), "cp1252"
    yield "trailing spaces", text.replace("\n", "  \n"), "utf-8"
    yield "tabs", re.sub(r"(?m)^(  )+", lambda indent: "\t" * (len(indent[0]) // 2), text), "utf-8"
    yield "wide markers", re.sub(ENTRY + r" \[", r"\1   [", text), "utf-8"


def with_mark(text: str, line: int, mark: str) -> str:
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)
    lines[line - 1] = re.sub(r"\[.?\]", f"[{mark}]", lines[line - 1], count=1)
    return "".join(lines)


def check(daemon: ScratchDaemon, row: dict[str, str], text: str, encoding: str, stride: int) -> Iterator[str]:
    """Yields what is wrong."""
    file = daemon.write(LIST, codecs.encode(text, encoding))
    card = daemon.call("GET", ROUTE)
    if encoding == "cp1252" and not text.isascii():
        if "iconv" not in card.get("error", ""):
            yield "it is not refused with the command that converts it"
        return
    read = (
        card["todoTotal"],
        card["todoDone"],
        ",".join(str(warning["line"]) for warning in card.get("warnings", [])),
    )
    expected = (int(row["items"]), int(row["done"]), row["warning_lines"])
    if read != expected:
        yield f"read as {read}, not {expected} (items, done, lines with warnings)"
    for item in card["todoItems"][::stride]:
        for done in (not item["done"], item["done"]):
            daemon.call("PATCH", f"{ROUTE}/todo/toggle", {"itemId": item["id"], "done": done})
            text = with_mark(text, item["line"], "x" if done else " ")
            if file.read_bytes() != codecs.encode(text, encoding):
                yield f"setting line {item['line']} to done={done} did not change exactly its mark"
                return


def main(corpus: Path) -> int:
    with (corpus / "FILES.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    faults, versions = [], 0
    with ScratchDaemon() as daemon:
        for row in rows:
            for number, (name, text, encoding) in enumerate(
                saved_as((corpus / row["file"]).read_bytes().decode())
            ):
                # Every item of the published file is ticked, and a few of each other version.
                found = check(daemon, row, text, encoding, stride=25 if number else 1)
                faults += [f"{row['file']}, {name}: {fault}" for fault in found]
                versions += 1
    print(*faults, f"{len(rows)} files in {versions} versions: {len(faults)} faults", sep="\n")
    return 1 if faults or not rows else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
