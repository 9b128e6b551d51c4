const PATIENCE_MS = 20_000;

// Gives the server's verdict. Throws where there is none, and the same request can safely be sent again.
export async function post(address, body, options = {}) {
  const headers = { Accept: "application/json" };
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(address, { method: "POST", body, headers, signal, ...options });
  if (response.status >= 500) throw new Error(`The server answered ${response.status}`);
  return { status: response.status, ...(await response.json()) };
}

// Waits longer after each failure, by a random amount so that a crowd does not return at once.
export function pause(failures) {
  return new Promise((resolve) => {
    setTimeout(resolve, Math.min(8000, 500 * 2 ** failures) * (0.5 + Math.random() / 2));
    addEventListener("online", resolve, { once: true });
  });
}
