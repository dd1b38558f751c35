// The only door to the server.

import { key, replaceKey } from "./key.js";

const ROOT = new URL("../../v1/", import.meta.url);
const TIMEOUT_MS = 20_000;
const UNREACHABLE = {
  code: "unreachable",
  message: "The server does not answer. Check that `rolljudge serve` is running.",
};

export class ApiError extends Error {
  constructor(status, { code, message }) {
    super(message);
    this.status = status;
    this.code = code;
  }

  /** The same request may work in a moment. */
  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

async function request(method, path, { query = {}, body }) {
  const url = new URL(path.map(encodeURIComponent).join("/"), ROOT);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== ""));
  for (;;) {
    const sent = key;
    const [response, reply] = await exchange(url, method, body, sent);
    if (response.ok) return reply;
    if (response.status !== 401) throw new ApiError(response.status, reply?.error ?? UNREACHABLE);
    await replaceKey(sent);
  }
}

async function exchange(url, method, body, bearer) {
  const headers = { "content-type": "application/json", ...(bearer && { authorization: `Bearer ${bearer}` }) };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await fetch(url, { method, headers, body: body && JSON.stringify(body), signal });
    return [response, await response.json()];
  } catch {
    throw new ApiError(0, UNREACHABLE);
  }
}

export const api = {
  status: () => request("GET", ["status"], {}),
  envs: () => request("GET", ["envs"], {}),
  tasks: (env, query) => request("GET", ["envs", env, "tasks"], { query }),
  openEpisode: (body) => request("POST", ["episodes"], { body }),
  episode: (id) => request("GET", ["episodes", id], {}),
  submit: (id, action) => request("POST", ["episodes", id, "steps"], { body: { action } }),
  steps: (query) => request("GET", ["steps"], { query }),
  step: (id, wait = 0) => request("GET", ["steps", id], { query: { wait } }),
  cancel: (id) => request("DELETE", ["steps", id], {}),
};

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/** Repeat a call until the server is back. The banner tells the user why it takes long. */
export async function patiently(call) {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!error.passing) throw error;
      await sleep(1);
    }
  }
}
