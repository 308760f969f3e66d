/** Makes each `{ operation, input }` call as the owner, with a new token, since stored ones expire. */
export async function answersTo(box, calls) {
  const { token } = await box.json(box.home, "identity", "recover-owner");
  const answered = [];
  for (const { operation, input } of calls) {
    const { status, body } = await box.api(operation, input, operation === "knowledge" ? { token } : {});
    if (status !== 200) throw new Error(`${operation}: ${body.error.message}`);
    answered.push({ operation, input, answer: body });
  }
  return answered;
}
