import { findUser } from "./users";

export async function greet(id: number): Promise<string> {
  return "Hello!";
}
