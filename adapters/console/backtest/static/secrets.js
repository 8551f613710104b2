// What the browser may keep of the work. A manifest's secrets last only as long as the page.

import { job } from "./jobs.js";

const MANIFEST = /^[\s{"'-]*(?:apiVersion|kind|spec)["']?\s*:/m;
// Any other text is kept as it is typed, without waiting for the server.
const MAY_HOLD_SECRETS =
  /secret|passw|pwd|token|cred|key|jaas|header|param|annotations|\b(env|args|command|ConfigMap)\b|[@?]/i;

const mayHoldSecrets = ({ text }) => MANIFEST.test(text) && MAY_HOLD_SECRETS.test(text);

/** Its `of` gives what may be kept of the state. `learned` is called when more may be. */
export function keepingNoSecrets(learned) {
  const cleaned = new WeakMap();

  function toKeep(runbook) {
    if (!mayHoldSecrets(runbook)) return runbook;
    if (!cleaned.has(runbook)) cleaned.set(runbook, { kept: "" });
    const [known, { text }] = [cleaned.get(runbook), runbook];
    if (known.text !== text && !known.isAsking) {
      Object.assign(known, { text, isAsking: true });
      job("pipeline/recognise", { name: "runbook.yaml", text })
        .then((reply) => (known.kept = reply.without_secrets || known.kept))
        .catch(() => {})
        .then(() => {
          known.isAsking = false;
          learned();
        });
    }
    return { ...runbook, text: known.kept };
  }

  // A tuning holds the text that it was made of, which may since have been removed.
  const tunedText = (key) => (key ? (JSON.parse(key)[1] ?? { text: "" }) : { text: "" });
  return {
    of: (state) => ({
      ...state,
      runbooks: state.runbooks.map(toKeep),
      tuning: mayHoldSecrets(tunedText(state.tuning)) ? null : state.tuning,
      tuned: mayHoldSecrets(tunedText(state.tuned?.key)) ? null : state.tuned,
    }),
    /** What was kept already stays so while the server is asked, or is away. */
    wereKept: (runbooks = []) => runbooks.forEach((it) => cleaned.set(it, { kept: it.text })),
  };
}
