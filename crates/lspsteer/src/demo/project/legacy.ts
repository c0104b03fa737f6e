// This error is older than the demo's edit, so no note shows it.
export const retries: number = "3";
