import { common, createLowlight } from "lowlight";

const lowlight = createLowlight(common);

/** The diff view takes Prism's interface. Prism itself sets HTML, which the content policy forbids. */
const refractor = {
  highlight: (text: string, language: string) => lowlight.highlight(language, text).children,
};

/** What makes `tokenize` colour this file, if its language is known. */
export function forFile(path: string) {
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  return lowlight.registered(language) ? { highlight: true as const, refractor, language } : undefined;
}
