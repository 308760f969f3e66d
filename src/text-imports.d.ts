// Biome cannot parse this form yet, so it is the one hand-written file that its config leaves out.
declare module "*" with { type: "text" } {
  const text: string;
  export default text;
}
