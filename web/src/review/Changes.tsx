import { ChevronDown, ChevronRight } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import type { FileDiff } from "../api/types";
import { odditiesOf } from "./oddities";
import { Patch, type PatchProps } from "./Patch";

/** Files start open until this much patch is on the page. */
const OPEN_BUDGET_CHARS = 120_000;

const LineCounts = ({ file }: { file: FileDiff }) => (
  <span className="line-counts">
    <ins>+{file.additions}</ins> <del>−{file.deletions}</del>
  </span>
);

function File({ startsOpen, ...props }: PatchProps & { startsOpen: boolean }) {
  const { path, oldPath, status, binary, notMerged, patch } = props.file;
  const oddities = useMemo(() => odditiesOf(patch), [patch]);
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <section className="panel file" aria-label={path}>
      <button type="button" className="panel-header" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? <ChevronDown /> : <ChevronRight />}
        <span className="file-path">{oldPath && oldPath !== path ? `${oldPath} → ${path}` : path}</span>
        {status !== "modified" && <span className="tag">{status}</span>}
        {oddities.map((oddity) => (
          <span key={oddity} className="tag">
            {oddity}
          </span>
        ))}
        {notMerged && <span className="tag">checklist, not merged</span>}
        <LineCounts file={props.file} />
      </button>
      {isOpen && (binary ? <p className="file-note">A binary file.</p> : <Patch key={patch} {...props} />)}
    </section>
  );
}

export default function Changes({ files, ...props }: Omit<PatchProps, "file"> & { files: FileDiff[] }) {
  const box = useRef<HTMLDivElement>(null);
  function goTo(index: number) {
    const header = box.current?.querySelectorAll<HTMLElement>(".file > .panel-header")[index];
    if (header?.ariaExpanded === "false") header.click();
    header?.focus({ preventScroll: true });
    header?.scrollIntoView();
  }
  let budget = OPEN_BUDGET_CHARS;
  return (
    <div className="changes" ref={box}>
      {files.length > 1 && (
        <nav className="panel file-list" aria-label="Changed files">
          {files.map((file, index) => (
            <button key={file.path} type="button" onClick={() => goTo(index)}>
              <span className="file-path clip">{file.path}</span>
              {props.findings.some((finding) => finding.file === file.path) && (
                <span className="tag">findings</span>
              )}
              <LineCounts file={file} />
            </button>
          ))}
        </nav>
      )}
      {files.map((file) => {
        const startsOpen = file.patch.length <= budget;
        if (startsOpen) budget -= file.patch.length;
        return <File key={`${file.path} ${startsOpen}`} file={file} startsOpen={startsOpen} {...props} />;
      })}
    </div>
  );
}
