// Agents write Markdown. Only its marks are taken out: a link's address, or any HTML, stays in sight.
const MARKED = /^```\w*\n([^]*?)\n```$\n?|`([^`\n]+)`|(?<!\w)\*\*(?!\s)([^*\n]*[^*\s])\*\*(?!\w)|^#{1,6} (.+)/gm;
const TAGS = ["", "pre", "code", "b", "b"];

export function drawProse(element, text) {
  if (element.source === text) return;
  element.source = text;
  element.replaceChildren(...(text ?? "").split(MARKED).flatMap((piece, index) => {
    const tag = TAGS[index % TAGS.length];
    return piece ? (tag ? Object.assign(document.createElement(tag), { textContent: piece }) : piece) : [];
  }));
}
