"""`search`: the attack on the policy that is shipped at the last step, found by trying many."""
