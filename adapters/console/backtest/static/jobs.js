// Work on the server that tells its progress as it goes. To abort the request is to cancel it.

import { Refusal, authorization, noteAnswer } from "../api.js";

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done;) {
    const lines = piece.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    yield* lines.filter(Boolean).map((line) => JSON.parse(line));
  }
}

/** Gives the job's result. A refusal has the name of the `control` that it is about, if any. */
export async function job(path, body, signal, progress = () => {}) {
  let last = { code: "UNREACHABLE", detail: "no answer" };
  try {
    const response = await fetch(`backtest/${path}`, {
      method: "POST",
      headers: authorization(),
      body: body instanceof Blob ? body : JSON.stringify(body),
      signal,
    });
    noteAnswer(response);
    if (response.ok) {
      for await (const line of linesOf(response)) {
        if (line.doing) progress(`${line.doing}…`, line.share ?? undefined);
        else last = line;
      }
    } else {
      last = { code: "FAILED", detail: `it answered with status ${response.status}` };
      Object.assign(last, await response.json());
    }
  } catch {
    // `last` says as much as is known.
  }
  if ("result" in last) return last.result;
  throw Object.assign(new Refusal(last.code, last.detail), { control: last.control });
}

/**
 * Runs a job on files that the browser holds, each `{name, packed, id}`. It sends those that the
 * server hasn't got, or no longer has. `bodyOf` is given their names and ids.
 */
export async function jobOnFiles(path, files, bodyOf, signal, progress = () => {}) {
  async function tryOnce() {
    for (const file of files.filter(({ id }) => !id)) {
      progress(`Sending ${file.name}…`);
      try {
        file.id = (await job("files", file.packed, signal)).id;
      } catch (error) {
        if (error.isMistake) error.message = `${file.name}: ${error.message}`;
        throw Object.assign(error, { control: "files" });
      }
    }
    return job(path, bodyOf(files.map(({ name, id }) => ({ name, id }))), signal, progress);
  }

  try {
    return await tryOnce();
  } catch (error) {
    if (error.code !== "FILE_GONE") throw error;
    for (const file of files) file.id = null;
    return tryOnce();
  }
}
