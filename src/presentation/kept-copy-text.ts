export function describeKeptCopy(copy: string): string {
  return `A file was saved while wts replaced it. What was saved is in ${copy}.`;
}
