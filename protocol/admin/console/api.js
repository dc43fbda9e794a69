// Calls the routes that the commands call.

// ask sends a file as it is, and any other body as JSON.
export async function ask(method, path, body) {
  const request = { method, body: body instanceof Blob ? body : JSON.stringify(body) };
  // Unlike the page's own address, its origin never holds a password, which fetch would refuse.
  const response = await fetch(location.origin + location.pathname + path, request).catch(() => {
    throw new Error("The broker does not answer. Check that it is running.");
  });
  const reply = await response.json().catch(() => {
    throw new Error(`The reply is not Weir's (status ${response.status}).`);
  });
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

export const get = (path) => ask("GET", path);

// getIfThere returns undefined for what has just been deleted, or is not for this user to see.
export const getIfThere = (path) =>
  get(path).catch((error) => {
    if (error.status !== 403 && error.status !== 404) throw error;
  });

export const topicPath = (name) => `topics/${encodeURIComponent(name)}`;
export const pluginPath = (name) => `plugins/${encodeURIComponent(name)}`;
export const groupQuery = (group) => `?${new URLSearchParams({ group })}`;
