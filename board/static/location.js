// What is being looked at lives in the URL, so that it survives a reload and can be shared.

export const param = (name) => new URLSearchParams(location.search).get(name) ?? "";

/** Changes parameters in place. An empty value removes one. */
export function setParams(changes) {
  const url = new URL(location);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(null, "", url);
}

/** Goes to another view, without a reload. */
export function navigate(href) {
  history.pushState(null, "", href);
  dispatchEvent(new PopStateEvent("popstate"));
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link?.origin !== location.origin || link.pathname !== "/") return;
  if (event.ctrlKey || event.metaKey || event.shiftKey || event.defaultPrevented) return;
  event.preventDefault();
  navigate(link.href);
});
