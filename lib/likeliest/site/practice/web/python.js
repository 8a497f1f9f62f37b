// The page's side of the worker. Ending the worker is the only way to stop code that never ends.
const LIMIT_SECONDS = 8;

let worker;
let queue = Promise.resolve();

/** Resolves to the report of answer.py, or to one with an `error`. Boxes and questions take turns. */
export function checkInPython(request, listeners) {
  return (queue = queue.then(() => ask(request, listeners)));
}

function ask(request, { signal, onLoading, onRunning }) {
  return new Promise((resolve) => {
    let timer, unfinished;
    const finish = (report) => {
      clearTimeout(timer);
      signal.onabort = null;
      resolve(report);
    };
    const abandon = (message) => {
      worker?.terminate();
      worker = undefined;
      finish({ error: { message }, unfinished });
    };
    const fail = (cause) =>
      abandon(
        timer
          ? `Your code made Python crash (${cause.trim().split("\n").at(-1)}). Look for a function that calls itself without end, or a huge array.`
          : `Python could not be loaded (${cause}). Make sure that you are online and that your browser is up to date, then press Check again.`,
      );
    const overrun = () =>
      abandon(`Your code was stopped after ${LIMIT_SECONDS} seconds. Look for a loop that never ends.`);

    if (signal.aborted) return finish({ error: { message: "Stopped." } });
    signal.onabort = () => abandon("Stopped.");
    if (!worker) {
      onLoading(0);
      try {
        worker = new Worker(new URL(`worker.js?v=${MANIFEST.version}`, import.meta.url), { type: "module" });
      } catch (error) {
        return fail(error.message);
      }
      worker.postMessage(MANIFEST);
    }
    worker.onerror = (event) => fail(event.message ?? "its script did not arrive");
    worker.onmessage = ({ data, target }) => {
      if (target !== worker) return;
      if ("progress" in data) onLoading(data.progress);
      else if ("printed" in data) unfinished = data.printed;
      else if ("failed" in data) fail(data.failed);
      else if ("report" in data) finish(data.report);
      else {
        timer = setTimeout(overrun, LIMIT_SECONDS * 1000);
        onRunning();
      }
    };
    worker.postMessage(request);
  });
}
