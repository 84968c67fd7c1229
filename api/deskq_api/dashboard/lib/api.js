// Requests to the API. The session's cookie goes with each.

const TRIES_OF_A_WRITE = 4;
const LONGEST_PAGE = 1000;
const MAY_HAVE_RUN = [0, 502, 503, 504];
let clockLead = 0;

/** On the API's clock, as this computer's may be wrong. */
export const now = () => Date.now() + clockLead;

// Not randomUUID, which a page on plain HTTP lacks.
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const apiError = (status, message) => Object.assign(new Error(message), { status });

/** A `body` is a file, or else is sent as JSON. */
export async function request(method, path, { body, headers = {}, seconds = 15 } = {}) {
  const isFile = body instanceof Blob;
  const type = isFile ? "application/octet-stream" : "application/json";
  const response = await fetch(path, {
    method,
    headers: body ? { ...headers, "Content-Type": type } : headers,
    body: isFile ? body : body && JSON.stringify(body),
    signal: AbortSignal.timeout(seconds * 1000),
  }).catch(() => {
    throw apiError(0, "The API does not answer.");
  });
  // The header is in whole seconds, and can be one behind.
  const lead = Date.parse(response.headers.get("Date")) + 1000 - Date.now();
  if (Math.abs(lead - clockLead) > 2500) clockLead = lead;
  const reply = await response.json().catch(() => null);
  if (response.ok) return reply;
  throw apiError(response.status, reply?.error?.message ?? `The API answered ${response.status}.`);
}

export const get = (path, query = {}) => request("GET", withQuery(path, query));

/** A write whose reply is lost is sent again under the same key, which tells what became of it. */
async function write(method, path, { key = newKey(), ...options }) {
  for (let tries = 1; ; tries++) {
    try {
      return await request(method, path, { ...options, headers: { "Idempotency-Key": key } });
    } catch (error) {
      error.isUncertain = MAY_HAVE_RUN.includes(error.status);
      if (!error.isUncertain || tries === TRIES_OF_A_WRITE) throw error;
      await new Promise((resolve) => setTimeout(resolve, 500 * tries));
    }
  }
}

/** Follows the cursors until it has `limit` items, since a page may come back short. */
export async function list(path, query, limit = Infinity) {
  const page = { items: [], next_cursor: query.cursor };
  do {
    const rest = {
      cursor: page.next_cursor,
      limit: Math.min(limit - page.items.length, LONGEST_PAGE),
    };
    const { items, next_cursor } = await get(path, { ...query, ...rest });
    Object.assign(page, { items: [...page.items, ...items], next_cursor });
  } while (page.next_cursor && page.items.length < limit);
  return page;
}

export const PATIENT = { seconds: 240 };
export const upload = async (file) => (await post("/v1/files", file, PATIENT)).id;
export const post = (path, body, options) => write("POST", path, { body, ...options });
export const remove = (path) => write("DELETE", path, {});

export function withQuery(path, query) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return given.size ? `${path}?${given}` : path;
}

/** A tag for paths, in which no value can add a segment: path`/v1/jobs/${id}`. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export const timeZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;
