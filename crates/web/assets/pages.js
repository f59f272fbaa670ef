// Every page works without this script. It keeps live parts fresh, and carries long searches on.
// @ts-check

const REFRESH_MS = 1500;
const PATIENCE_MS = 10000;
const ENOUGH_ROWS = 50;

/** The status is 0 if no answer came. @param {string} url @returns {Promise<{status: number, page: Document | null}>} */
async function load(url) {
  try {
    const answer = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const page = answer.ok ? new DOMParser().parseFromString(await answer.text(), "text/html") : null;
    return { status: answer.status, page };
  } catch {
    return { status: 0, page: null };
  }
}

/** @param {number} status @param {Date} lastContact */
function showContact(status, lastContact) {
  const shown = status === 200 ? null : status === 401 ? "signed-out" : "contact-lost";
  document.body.classList.toggle("stale", shown !== null);
  for (const notice of document.querySelectorAll("#contact-lost, #signed-out")) {
    const time = notice.querySelector("time");
    if (time && notice.hasAttribute("hidden")) time.textContent = lastContact.toISOString().slice(11, 19);
    notice.toggleAttribute("hidden", notice.id !== shown);
  }
}

/** @param {Element} part @returns {boolean} */
function isInUse(part) {
  const selection = getSelection();
  return (
    part.querySelector(":focus-visible, select:focus, details[open]") !== null ||
    (selection?.isCollapsed === false && selection.containsNode(part, true))
  );
}

/** A part with `data-live` names the URL that has its next version. @returns {Promise<void>} */
async function keepFresh() {
  let lastContact = new Date();
  for (let part; (part = document.querySelector("[data-live]")); ) {
    await new Promise((resume) => setTimeout(resume, REFRESH_MS));
    if (document.hidden) continue;
    const { status, page } = await load(part.getAttribute("data-live") ?? "");
    // What it shows was deleted, and the page at its address says so.
    if (status === 404) return location.reload();
    if (page) lastContact = new Date();
    showContact(status, lastContact);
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
    const page = link && (await load(link.getAttribute("href") ?? "")).page;
    const pager = page?.getElementById("pager");
    if (!page || !pager) return;
    rows.append(...(page.getElementById("rows")?.children ?? []));
    if (rows.children.length > 0) pager.querySelector(".empty")?.remove();
    document.getElementById("pager")?.replaceWith(pager);
  }
}

keepFresh();
searchOn();
