// JSON that keeps numbers as they were written: 2.0 stays 2.0, and a long id keeps every digit.

const exactly = (_, value, context) =>
  typeof value === "number" && context && context.source !== String(value) ? JSON.rawJSON(context.source) : value;

export const parse = (text) => JSON.parse(text, JSON.rawJSON ? exactly : undefined);
export const number = (value) => Number(value?.rawJSON ?? value);
export const show = (value) => JSON.stringify(value);
