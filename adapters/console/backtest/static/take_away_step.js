// Step 5: the files, and the commands that give the same figures from them.

import { commandBox, download } from "../controls.js";
import { button, fill, html } from "../dom.js";
import { answer } from "../requests.js";
import { verdict } from "./parts.js";

const bytesOf = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

export function takeAwayStep(work) {
  const { state } = work;
  const content = html("div.stack");
  const result = answer(content);

  async function gather(signal, progress) {
    const fitted = await work.fit(signal, progress);
    const question = { ...work.question(), first_look: true };
    const { command, files, mapping } = await work.onSite("compare", question, signal, progress);
    return { fitted, command, files, mapping };
  }

  function draw({ fitted, command, files, mapping }) {
    const tuning = work.tuned();
    const commands = [fitted.command, command, tuning?.command].filter(Boolean).join("\n\n");
    const tuned = tuning?.tuned;
    const also = [
      { name: "commands.txt", text: `${commands}\n` },
      tuned && { name: tuned.file, text: tuned.text },
      tuning && { name: tuning.report.file, text: tuning.report.text },
      state.example?.file,
    ].filter(Boolean);
    const made = (what) => () => {
      const job = (...asked) => work.onSite("save", { ...work.question(), what, also }, ...asked);
      const pressed = document.activeElement;
      const save = ({ file, text, base64 }) => {
        download(file, text ?? bytesOf(base64));
        pressed.focus();
      };
      work.ask(result, job, save, { waiting: "Making the report…" });
    };
    const item = (name, what, text) => {
      const act = typeof text === "string" ? () => download(name, text) : text;
      return html(
        "li",
        html("span", html("strong", name), html("small", what)),
        button("", "Download", act, { "aria-label": `Download ${name}` }),
      );
    };
    const isTuned = (file, at) => file === tuned?.file && state.runbooks[at].text === tuned.text;
    fill(
      content,
      verdict(
        "plain",
        "Everything but your recordings, in one zip.",
        "It has the report, the site, the mapping, the commands, and the runbooks without their secrets.",
        button(".primary", "Download backtest.zip", made("zip")),
      ),
      html(
        "div.halves",
        html(
          "section.card",
          html("h3", "One at a time"),
          html(
            "ul.takings",
            item("report.html", "The backtest, as one page to share", made("report")),
            item("site.toml", "The model of your pipeline, to commit", fitted.site),
            item("mapping.toml", "How your exports are read", mapping),
            tuned && item(tuned.file, "Your runbook, with its tuned numbers", tuned.text),
            tuning && item(tuning.report.file, "The tuning's report", tuning.report.text),
            files.map(
              (it, at) =>
                !isTuned(it, at) && item(it, "A runbook, as you left it", state.runbooks[at].text),
            ),
            state.example &&
              item(state.example.file.name, "The example's recording", state.example.file.text),
          ),
        ),
        html(
          "section.card",
          html("h3", "The same figures, from a terminal"),
          html("p.muted", "Put these files in one folder with your recordings, and run:"),
          commandBox(commands),
          state.tuned &&
            !tuning &&
            html("p.muted", "The tuning is left out, because something has changed since."),
        ),
      ),
    );
  }

  return {
    element: html("div", result.element),
    enter: () => work.ask(result, gather, draw, { waiting: "Gathering the files…" }),
    leave: () => result.outdate(),
  };
}
