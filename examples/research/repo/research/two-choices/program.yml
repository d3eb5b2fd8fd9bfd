code_root: lab
