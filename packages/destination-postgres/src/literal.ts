export function literal(text: string): string {
  return `E'${text.replace(/['\\]/g, "$&$&")}'`;
}
