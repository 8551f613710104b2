// The server's public routes. The session's id lives only in this tab's memory.

import { stored } from "./kept.js";

const TOKEN_KEY = "aepo-token";
const PATIENCE_MS = 120_000;

let token = stored((storage) => storage.getItem(TOKEN_KEY));
let sessionId = null;
const descriptions = new Map();

export class Refusal extends Error {
  constructor(code, detail, status) {
    super(detail);
    this.code = code;
    this.status = status;
  }

  /** Whether the request itself was at fault, so that sending it again can't help. */
  get isMistake() {
    return ["VALIDATION_ERROR", "INVALID_JSON"].includes(this.code);
  }
}

export const hasToken = () => Boolean(token);

export function useToken(given) {
  // A header holds bytes, and fetch would fail on any other character as if the server were gone.
  token = String.fromCharCode(...new TextEncoder().encode(given.trim()));
  stored((storage) => storage.setItem(TOKEN_KEY, token));
}

export const authorization = () => (token ? { Authorization: `Bearer ${token}` } : {});

export const noteAnswer = ({ ok }) => ok && dispatchEvent(new Event("answered"));

/** GET without a body, and POST with one: a Blob or a form as it is, anything else as JSON. */
export async function request(path, body, { headers = {}, read = "json", method, signal } = {}) {
  const patience = AbortSignal.timeout(PATIENCE_MS);
  let problem;
  try {
    const response = await fetch(path, {
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: { ...authorization(), ...headers },
      body: body instanceof Blob || body instanceof FormData ? body : JSON.stringify(body),
      signal: signal ? AbortSignal.any([signal, patience]) : patience,
    });
    noteAnswer(response);
    if (response.ok) return await response[read]();
    const status = { code: "FAILED", detail: `it answered with status ${response.status}` };
    problem = { ...status, ...(await response.json().catch(() => ({}))), status: response.status };
  } catch {
    throw new Refusal("UNREACHABLE", "no answer");
  }
  throw new Refusal(problem.code, problem.detail, problem.status);
}

export async function inSession(path, body) {
  sessionId ??= (await request("sessions", {})).session_id;
  try {
    return await request(path, body, { headers: { "X-Session-Id": sessionId } });
  } catch (error) {
    if (error.code === "SESSION_ERROR") sessionId = null;
    throw error;
  }
}

addEventListener("pagehide", () => {
  if (!sessionId) return;
  const headers = { ...authorization(), "X-Session-Id": sessionId };
  fetch("sessions", { method: "DELETE", headers, keepalive: true }).catch(() => {});
});

export async function remembered(path) {
  if (!descriptions.has(path)) descriptions.set(path, await request(path));
  return descriptions.get(path);
}

export const environmentPaths = async () => (await remembered("health")).environments;

/** All that the server says about an environment before it is played. */
export async function describe(name) {
  const base = `.${(await environmentPaths())[name]}/`;
  const [{ tasks }, { description }, schema, legend] = await Promise.all(
    ["tasks", "metadata", "schema", "legend"].map((route) => remembered(base + route)),
  );
  const board = await import(`./${legend.script ?? "plain_board.js"}`);
  return { name, base, tasks, description, schema, legend, board };
}
