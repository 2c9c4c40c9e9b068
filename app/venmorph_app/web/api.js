// Talking to the service, with its key where it wants one.

let keyRequest = null;

function askForKey() {
  keyRequest ??= new Promise((resolve) => {
    const dialog = document.querySelector("#key-dialog");
    const input = dialog.querySelector("input");
    dialog.addEventListener("close", () => {
      sessionStorage.setItem("key", input.value.trim().replace(/[^ -~]/g, ""));
      input.value = "";
      keyRequest = null;
      resolve();
    }, { once: true });
    dialog.showModal();
  });
  return keyRequest;
}

export async function request(path, options = {}) {
  const key = sessionStorage.getItem("key");
  const headers = { ...options.headers, ...(key && { "X-API-Key": key }) };
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The service does not answer. Is it running?");
  });
  if (response.status === 401) {
    await askForKey();
    return request(path, options);
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Error(describeFault(problem));
}

/** Ask for the key before the first request that needs it. */
export async function signIn() {
  const { needs_key: needsKey } = await get("/health");
  if (needsKey && !sessionStorage.getItem("key")) await askForKey();
  Object.assign(known, ...await Promise.all([get("/glossary"), get("/models")]));
}

/** The service's own tables: formats, morphometrics, classes and voters. Filled before any screen. */
export const known = {};

export const describeFault = ({ detail, line }) => (line == null ? detail : `Line ${line}: ${detail}`);
export const get = async (path, signal) => (await request(path, { signal })).json();

export async function post(path, body) {
  const options = body instanceof FormData
    ? { body }
    : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  return (await request(path, { method: "POST", ...options })).json();
}

function addressForAMinute(blob) {
  const address = URL.createObjectURL(blob);
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
  return address;
}

// A link or a picture cannot carry the key, so their files are fetched first.
export const addressOf = async (path, signal) => addressForAMinute(await (await request(path, { signal })).blob());
export const save = (blob, name) => Object.assign(document.createElement("a"), { href: addressForAMinute(blob), download: name }).click();
export const download = async (path, name) => save(await (await request(path)).blob(), name);
