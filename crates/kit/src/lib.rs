//! What workhorse workflows share: git, GitHub, workspaces, loops and gates.
