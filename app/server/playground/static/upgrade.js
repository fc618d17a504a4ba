// Work that was stored in the first format, as one entry.

import { parse } from "./json.js";

const KEY = "gramcall-playground-1";

export function upgrade(state, save) {
  const stored = localStorage.getItem(KEY);
  if (!stored) return;
  const { turns = [], batch, functions, opening, ...rest } = parse(stored);
  const rows = batch?.rows.map((row) => ({ ...row, asked: { prompt: row.result.prompt, ...row.setting }, right: undefined }));
  Object.assign(state, rest, {
    opening,
    functions: functions && { ...functions, edited: functions.text !== opening },
    turns: turns.map((turn, index) => ({ ...turn, id: `old-${index}`, why: null })),
    batch: batch && { id: "old", name: batch.name, total: batch.total, threshold: 0, rows },
    corrected: turns.flatMap((turn, index) => (turn.corrected ? [`old-${index}`] : [])),
  });
  // There may not be room for both.
  localStorage.removeItem(KEY);
  if (!save(...Object.keys(state))) localStorage.setItem(KEY, stored);
}
