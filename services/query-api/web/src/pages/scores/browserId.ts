const storageName = "aep.browser";

/** Tells this browser from others that sign in with the same key or token. */
export function browserId(): string {
  const id = localStorage.getItem(storageName) ?? crypto.getRandomValues(new Uint32Array(2)).join("-");
  localStorage.setItem(storageName, id);
  return id;
}
