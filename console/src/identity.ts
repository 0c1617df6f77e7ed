// Who is signed in. The daemon checks every order; this only decides what is offered.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Identity } from "./replies";

export const SignedIn = createContext<Identity>({ name: "", roles: [], sees_values: false });

export function useCaller() {
  const caller = useContext(SignedIn);
  return { ...caller, has: (role: string) => caller.roles.includes(role) || caller.roles.includes("*") };
}
