// Choices and work that outlast a change of view and a reload. Nothing here reaches the server.
//
// A browser may refuse storage, as in a frame of another site, or run out of it. What is kept then
// lasts as long as the page.

// Raise it when what is kept changes its shape, so that a newer page doesn't misread it.
const VERSION = 1;
const inMemory = new Map();

export function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

/** A small JSON value that belongs to this browser tab: `kept("speed", "1").get()`. */
export function kept(name, usual = null) {
  const key = `aepo-${VERSION}-${name}`;
  const load = () => stored((storage) => JSON.parse(storage.getItem(key)));
  return {
    get: () => (inMemory.has(key) ? inMemory.get(key) : load()) ?? usual,
    set(value) {
      inMemory.set(key, value);
      stored((storage) => {
        storage.removeItem(key); // If the new value doesn't fit, the old must not pass for it.
        storage.setItem(key, JSON.stringify(value));
      });
    },
    update(changes) {
      this.set({ ...this.get(), ...changes });
    },
  };
}

/** Gives an input or a menu the value that it last had, and keeps each new one. */
export function keeping(name, control) {
  const choice = kept(name);
  const property = control.type === "checkbox" ? "checked" : "value";
  const offered = !control.options || [...control.options].some((o) => o.value === choice.get());
  if (choice.get() !== null && offered) control[property] = choice.get();
  control.addEventListener("input", () => choice.set(control[property]));
  return control;
}

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

let database = null;

async function inDatabase(mode, use) {
  if (!database) {
    const opening = indexedDB.open(`aepo-${VERSION}`);
    opening.onupgradeneeded = () => opening.result.createObjectStore("work");
    database = settled(opening);
  }
  const transaction = (await database).transaction("work", mode);
  const request = use(transaction.objectStore("work"));
  await settled(transaction);
  return request.result;
}

/**
 * Work of any size, with Blobs and Files in it. It stays in this browser, for all its tabs, until
 * it is forgotten. `update` changes some of its keys, and says whether they will outlast the page.
 */
export function keptWork(name) {
  const change = (use) =>
    inDatabase("readwrite", use).then(
      () => true,
      () => false,
    );
  return {
    load: async () =>
      (await inDatabase("readonly", (work) => work.get(name)).catch(() => {})) ?? null,
    update: (changes) =>
      change((work) => {
        const reading = work.get(name);
        reading.onsuccess = () => work.put({ ...reading.result, ...changes }, name);
        return reading;
      }),
    forget: () => change((work) => work.delete(name)),
  };
}
