/** Like `Promise.all`, but after a failure nothing is still writing to the files that are about to go. */
export async function together<T extends unknown[]>(
  ...steps: T
): Promise<{ [K in keyof T]: Awaited<T[K]> }> {
  await Promise.allSettled(steps);
  return Promise.all(steps);
}
