// What this tab keeps across a reload.

function open() {
  try {
    return sessionStorage;
  } catch {
    return null; // Browsers deny storage to some frames. The page then forgets on reload.
  }
}

const storage = open();

export const recall = (name) => JSON.parse(storage?.getItem(`rolljudge:${name}`) ?? "null");
export const remember = (name, value) => storage?.setItem(`rolljudge:${name}`, JSON.stringify(value));
export const forgetAll = () => storage?.clear();
