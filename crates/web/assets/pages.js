// Every page works without this script. It keeps live parts fresh, and carries long searches on.
// @ts-check

const REFRESH_MS = 1500;
const ENOUGH_ROWS = 50;

/** @param {string} url @returns {Promise<Document | null>} */
async function load(url) {
  const answer = await fetch(url).catch(() => null);
  return answer?.ok ? new DOMParser().parseFromString(await answer.text(), "text/html") : null;
}

/** @param {Element} part @returns {boolean} */
function isInUse(part) {
  const selection = getSelection();
  return (
    part.querySelector(":focus-visible, details[open]") !== null ||
    (selection?.isCollapsed === false && selection.containsNode(part, true))
  );
}

/** A part with `data-live` names the URL that has its next version. @returns {Promise<void>} */
async function keepFresh() {
  for (let part; (part = document.querySelector("[data-live]")); ) {
    await new Promise((resume) => setTimeout(resume, REFRESH_MS));
    const page = document.hidden ? null : await load(part.getAttribute("data-live") ?? "");
    for (const fresh of page?.querySelectorAll("[data-part]") ?? []) {
      const shown = document.getElementById(fresh.id);
      const hasEnded = !page?.querySelector("[data-live]");
      if (shown && !shown.isEqualNode(fresh) && (hasEnded || !isInUse(shown))) {
        shown.replaceWith(fresh);
      }
    }
  }
}

/** One request looks through only so many rows. @returns {Promise<void>} */
async function searchOn() {
  const rows = document.getElementById("rows");
  while (rows && rows.children.length < ENOUGH_ROWS) {
    const link = document.querySelector("a[data-unfinished]");
    const page = link && (await load(link.getAttribute("href") ?? ""));
    const pager = page?.getElementById("pager");
    if (!page || !pager) return;
    rows.append(...(page.getElementById("rows")?.children ?? []));
    if (rows.children.length > 0) pager.querySelector(".empty")?.remove();
    document.getElementById("pager")?.replaceWith(pager);
  }
}

keepFresh();
searchOn();
