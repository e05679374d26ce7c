import { clone, fill } from "../dom.js";

const FOLDED_FROM = 400;

/** One foldable block for each file of a unified diff. */
export const patches = (diff) => diff.split(/(?<=\n)(?=diff --git )/).map((text) => {
  const patch = clone("patch");
  const all = text.trimEnd().split("\n");
  const isFile = all[0].startsWith("diff --git ");
  const start = all.findIndex((line) => line.startsWith("@@"));
  // Of the header, only a mode or a rename says anything new.
  const lines = all.filter((line, index) => !isFile || (start > 0 && index >= start) || !/^(diff|index|---|\+\+\+) /.test(line));
  const count = (mark) => lines.filter((line) => line[0] === mark).length;
  fill(patch, { path: isFile ? all[0].split(/ "?b\//).pop() : "Changes", sum: `+${count("+")} −${count("-")}` });
  patch.open = lines.length < FOLDED_FROM;
  let number;
  for (const line of lines) {
    const row = patch.parts.lines.appendChild(document.createElement("span"));
    row.textContent = line || " ";
    row.dataset.mark = line[0];
    row.dataset.line = number && /^[ +]/.test(line) ? number++ : "";
    if (line[0] === "@") number = +line.match(/\+(\d+)/)?.[1];
  }
  return patch;
});
