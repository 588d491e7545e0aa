const PREFIX = "octodeck.";

/** JSON in web storage. Where storage is forbidden or full, values last only as long as the page. */
function jsonIn(storage: () => Storage) {
  return {
    read<T>(key: string): T | undefined {
      try {
        return JSON.parse(storage().getItem(PREFIX + key) ?? "null") ?? undefined;
      } catch {
        return undefined;
      }
    },
    /** Says whether the value was stored. */
    write(key: string, value: unknown): boolean {
      try {
        if (value === undefined) storage().removeItem(PREFIX + key);
        else storage().setItem(PREFIX + key, JSON.stringify(value));
        return true;
      } catch (error) {
        console.warn(`Cannot store ${key}`, error);
        return false;
      }
    },
  };
}

export const local = jsonIn(() => localStorage);
export const session = jsonIn(() => sessionStorage);

export const onWriteInOtherTab = (listener: (key: string) => void) =>
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && listener(key.slice(PREFIX.length)));
