// The XRL-DINE dashboard. Its data holds only the parts that are shown; a "row" is a step's place in that data.

import { Actions } from "./_dine/actions.js";
import { Board } from "./_dine/board.js";
import { Dominance } from "./_dine/dominance.js";
import { Rewards } from "./_dine/rewards.js";
import { States } from "./_dine/states.js";
import { Thresholds } from "./_dine/thresholds.js";
import { Uncertain } from "./_dine/uncertain.js";

export function mount(root, host) {
  const board = new Board(root.querySelector(".dine"), host, {
    states: States,
    rewards: Rewards,
    actions: Actions,
    uncertain: Uncertain,
    absolute: Dominance,
    relative: Dominance,
    thresholds: Thresholds,
  });
  return { replay: (events) => board.replay(events) };
}
