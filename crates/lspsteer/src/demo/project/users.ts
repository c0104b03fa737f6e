export interface User {
  id: string;
  name: string;
  email: string;
}

export async function findUser(id: string): Promise<User> {
  return { id, name: "Guest", email: `${id}@example.com` };
}
