// Choosing files, by dropping them anywhere on the screen or with a button.

import { button, fill, html } from "../dom.js";
import { number } from "../words.js";

const MEBIBYTE = 2 ** 20;

export const inMebibytes = (bytes) => `${number(bytes / MEBIBYTE)} MiB`;

const sizeInWords = (bytes) =>
  bytes < MEBIBYTE ? `${number(Math.ceil(bytes / 1024))} KiB` : inMebibytes(bytes);

/** A gzipped copy, which is quick to send and to keep, and stays as it is if the file changes. */
export async function pack(file, limits) {
  const tooLarge = (limit, how = "") =>
    new RangeError(
      `${file.name} is over the limit of ${inMebibytes(limit)}${how}: use the command line for it`,
    );
  if (file.size > limits.max_bytes) throw tooLarge(limits.max_bytes);
  const packed = await new Response(file.stream().pipeThrough(new CompressionStream("gzip")))
    .blob()
    .catch(() => null);
  if (!packed) throw new RangeError(`${file.name} could not be read as a file`);
  if (packed.size > limits.max_packed_bytes)
    throw tooLarge(limits.max_packed_bytes, " when gzipped");
  return { name: file.name, size: file.size, stamp: `${Date.now()}${Math.random()}`, packed };
}

/** `take(files)` is given what is chosen, or dropped while `screen` shows. */
export function fileDrop({ screen, invitation, limits, take, remove, useExample }) {
  function picked() {
    take([...picker.files]);
    picker.value = "";
  }
  const picker = html("input", { type: "file", multiple: true, hidden: true, onchange: picked });
  const choose = button("", "", () => picker.click());
  const example = button("", "Use the example", useExample);
  const list = html("ul.files");
  const zone = html(
    "div.drop",
    invitation,
    html("div.buttons", choose, example),
    html(
      "small.invitation",
      `Up to ${inMebibytes(limits.max_bytes)}. Files are kept in this browser, and for half an hour in the server's memory.`,
    ),
    picker,
  );

  // Anywhere on the page, or a near miss would make the browser leave it for the file.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!screen.checkVisibility() || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") take([...event.dataTransfer.files]);
    });
  }

  const item = (file) =>
    html(
      "li",
      html("span", html("strong", file.name), " ", html("small", sizeInWords(file.size))),
      button(
        ".quiet",
        "Remove",
        () => {
          choose.focus();
          remove(file);
        },
        { "aria-label": `Remove ${file.name}` },
      ),
    );
  return {
    element: html("div.control", { "data-control": "files" }, zone, list),
    show(files) {
      const labels = ["Choose files", "Add a file"];
      if (files.length && document.activeElement === example) choose.focus();
      fill(choose, labels[files.length && 1]).classList.toggle("primary", !files.length);
      zone.classList.toggle("filled", files.length > 0);
      example.hidden = files.length > 0;
      fill(list, files.map(item));
    },
  };
}
