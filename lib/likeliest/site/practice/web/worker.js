// Holds Python, away from the page. The first message is the manifest; each later one, a check.
const download = fetch;
const here = (path) => new URL(path, import.meta.url).href;
let received = 0;
let manifest, started;

// Pyodide fetches its own files, reports no progress, and waits for ever if one is missing.
self.fetch = async (address, options) => {
  try {
    const response = await download(address, options);
    if (!response.ok) throw new Error(`${response.url} gave error ${response.status}`);
    const reader = response.body.getReader();
    const chunks = [];
    for (let read; !(read = await reader.read()).done; ) {
      chunks.push(read.value);
      received += read.value.length;
      postMessage({ progress: received / manifest.counted });
    }
    const type = String(address).endsWith(".wasm") ? "application/wasm" : ""; // servers differ
    return new Response(new Blob(chunks, { type }));
  } catch (error) {
    postMessage({ failed: error.message });
    throw error;
  }
};

const bytes = async (path) => new Uint8Array(await (await fetch(here(path))).arrayBuffer());

async function start({ runtime, numpy, version }) {
  const load = async () => {
    const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all(
      ["pyodide.js", "pyodide.asm.js"].map((name) => import(here(`${runtime}/${name}`))),
    );
    const indexURL = here(`${runtime}/`);
    return loadPyodide({ indexURL, packageBaseUrl: indexURL, createPyodideModule, stdin: () => null });
  };
  const [pyodide, wheel, sources] = await Promise.all([
    load(),
    bytes(`${runtime}/${numpy}`),
    bytes(`checks.zip?v=${version}`),
  ]);
  pyodide.unpackArchive(wheel, "wheel");
  pyodide.unpackArchive(sources, "zip");
  return { pyodide, files: pyodide.FS, check: pyodide.pyimport("answer").check };
}

async function answer({ assignment, name, code, reply }) {
  const { pyodide, files, check } = await (started ??= start(manifest));
  if (reply) return postMessage({ report: JSON.parse(pyodide.pyimport("reply").judge(reply)) });
  const key = `${assignment}.checks.json`;
  if (!files.analyzePath(key).exists)
    files.writeFile(key, await bytes(`${encodeURIComponent(key)}?v=${manifest.version}`));
  postMessage({ running: true });
  const show = (printed) => postMessage({ printed }); // at once, since the code may never return
  postMessage({ report: JSON.parse(check(key, name, code.toWellFormed?.() ?? code, show)) });
}

onmessage = ({ data }) => {
  if (!manifest) manifest = data;
  else answer(data).catch((error) => postMessage({ failed: String(error.message ?? error) }));
};
