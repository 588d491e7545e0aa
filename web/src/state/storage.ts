/** JSON in web storage. Where storage is forbidden or full, values last only as long as the page. */
function jsonIn(storage: () => Storage) {
  return {
    read<T>(key: string): T | undefined {
      try {
        return JSON.parse(storage().getItem(`octodeck.${key}`) ?? "null") ?? undefined;
      } catch {
        return undefined;
      }
    },
    write(key: string, value: unknown) {
      try {
        if (value === undefined) storage().removeItem(`octodeck.${key}`);
        else storage().setItem(`octodeck.${key}`, JSON.stringify(value));
      } catch (error) {
        console.warn(`Cannot store ${key}`, error);
      }
    },
  };
}

export const local = jsonIn(() => localStorage);
export const session = jsonIn(() => sessionStorage);
