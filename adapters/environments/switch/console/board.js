// The pipeline's board. It exports what the console's plain_board.js does.

import { choicesInWords, laneOf } from "../decisions.js";
import { counted, percent } from "../words.js";
import { pipelineCharts } from "./charts.js";
import { MONEY, earnings, stages } from "./gauges.js";

export { pipelineBoard as play } from "./play.js";
export const layout = "rails";
export const showcase = "retry-storm";

const ofUsualFees = (share) => `${percent(share)} of usual fees`;

export const words = {
  measures: {
    profit: ["Profit", ofUsualFees],
    served_share: ["Customers served"],
    ...Object.fromEntries(
      Object.entries(MONEY).map(([line, text]) => [`${line}_per_usual_fee`, [text, ofUsualFees]]),
    ),
  },
};

export const charts = (_setup, steps, onPick) => pipelineCharts(() => steps, onPick);

export function details({ legend: { decisions } }) {
  function choices(frames) {
    const { action, observation } = frames.at(-1);
    return [counted(observation.asked, "consumer"), ...choicesInWords(action, decisions)];
  }
  return laneOf(choices, (frames) => stages(frames.at(-1)), earnings);
}
