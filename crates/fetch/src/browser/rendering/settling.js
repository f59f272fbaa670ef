// Runs in each page before the page's own scripts, and tells the tab whether they are done.
(() => {
  if (window !== window.top) return;

  /** A page has settled when it has not changed for this many milliseconds. */
  const QUIET = 100;
  /** A longer timer is for a banner or a refresh, and not for drawing the page. */
  const LONGEST_TIMER = 4000;
  /** A timer that is set more often than this is polling. */
  const MOST_REPEATS = 3;
  /** Nothing shows whether a worker is done, so it gets this long. */
  const WORKER_TIME = 1000;

  const setTimer = window.setTimeout.bind(window);
  const setRepeatingTimer = window.setInterval.bind(window);
  const clearTimer = window.clearTimeout.bind(window);
  const onNextFrame = window.requestAnimationFrame.bind(window);
  const whenIdle = window.requestIdleCallback.bind(window);
  const replaceState = history.replaceState.bind(history);

  /** @type {Set<number | undefined>} Those that the page may need in order to be drawn. */
  const timers = new Set();
  /** @type {Set<number | undefined>} */
  const repeatingTimers = new Set();
  /** @type {Map<string, number>} */
  const repeats = new Map();
  let changes = 0;
  let frames = 0;
  let isFinished = false;

  /**
   * @param {TimerHandler} handler
   * @param {number} [delay]
   * @param {unknown[]} rest
   * @returns {number}
   */
  function setWatchedTimer(handler, delay = 0, ...rest) {
    if (isFinished) return 0;
    const id = setTimer(handler, delay, ...rest);
    if (delay > LONGEST_TIMER) return id;
    const kind = `${delay} ${handler}`;
    const watched = (repeats.get(kind) ?? 0) < MOST_REPEATS ? timers : repeatingTimers;
    watched.add(id);
    setTimer(() => {
      if (!watched.delete(id) || watched === repeatingTimers) return;
      repeats.set(kind, (repeats.get(kind) ?? 0) + 1);
      changes += 1;
    }, delay);
    return id;
  }

  /**
   * @param {TimerHandler} handler
   * @param {number} [delay]
   * @param {unknown[]} rest
   * @returns {number}
   */
  function setWatchedInterval(handler, delay = 0, ...rest) {
    if (isFinished) return 0;
    const id = setRepeatingTimer(handler, delay, ...rest);
    if (delay <= LONGEST_TIMER) repeatingTimers.add(id);
    return id;
  }

  /** @param {number} [id] */
  function clearWatchedTimer(id) {
    timers.delete(id);
    repeatingTimers.delete(id);
    clearTimer(id);
  }

  /**
   * @param {FrameRequestCallback} draw
   * @returns {number}
   */
  function requestWatchedFrame(draw) {
    frames += 1;
    return isFinished ? 0 : onNextFrame(draw);
  }

  /** @returns {Promise<{isLoaded: boolean, isQuiet: boolean}>} */
  async function observe() {
    const before = { changes, frames, isLoaded: document.readyState === "complete" };
    await new Promise((resolve) => setTimer(resolve, before.isLoaded ? QUIET : QUIET / 4));
    // On a busy machine, the page's own work may still wait for a frame or for its turn.
    await new Promise((resolve) => {
      onNextFrame(() => whenIdle(resolve, { timeout: QUIET }));
      setTimer(resolve, 10 * QUIET);
    });
    // What repeats is a clock or a carousel, unless the page has yet to show any link.
    const isRepeating = repeatingTimers.size > 0 || frames !== before.frames;
    const isBusy = timers.size > 0 || (isRepeating && document.links.length === 0);
    return {
      isLoaded: before.isLoaded && !isFinished,
      isQuiet: changes === before.changes && !isBusy,
    };
  }

  /**
   * @param {ParentNode} root
   * @returns {string} What web components draw, which `outerHTML` leaves out.
   */
  function shadowHtml(root) {
    let html = "";
    for (const { shadowRoot } of root.querySelectorAll("*")) {
      if (shadowRoot) html += shadowRoot.innerHTML + shadowHtml(shadowRoot);
    }
    return html;
  }

  /**
   * Reads the page, and stops it from doing more while its tab waits for the next.
   * @param {number} limit
   * @returns {{url: string, html: string | null}}
   */
  function finish(limit) {
    isFinished = true;
    for (let id = setTimer(() => {}); id > 0; id -= 1) clearTimer(id);
    const html = (document.documentElement?.outerHTML ?? "") + shadowHtml(document);
    return { url: location.href, html: html.length <= limit ? html.toWellFormed() : null };
  }

  /**
   * @param {string} url
   * @returns {boolean} False if it is another document's.
   */
  function reloadAt(url) {
    if (url.split("#")[0] !== location.href.split("#")[0]) return false;
    replaceState(null, "", url);
    location.reload();
    return true;
  }

  new MutationObserver(() => (changes += 1)).observe(document, {
    subtree: true,
    childList: true,
    attributeFilter: ["href", "src", "id"],
  });
  Object.assign(window, {
    setTimeout: setWatchedTimer,
    setInterval: setWatchedInterval,
    clearTimeout: clearWatchedTimer,
    clearInterval: clearWatchedTimer,
    requestAnimationFrame: requestWatchedFrame,
  });
  window.Worker = new Proxy(Worker, {
    construct(...call) {
      setWatchedTimer(() => {}, WORKER_TIME);
      return Reflect.construct(...call);
    },
  });
  // The tab's history is that of other pages, and it has more to show.
  const stay = () => null;
  Object.assign(window, { close: stay, open: stay, print: stay });
  Object.assign(history, { back: stay, forward: stay, go: stay });
  Object.defineProperty(window, "__mannerly", { value: Object.freeze({ observe, finish, reloadAt }) });
})();
