proto = declare_dependency(dependencies: [base, jansson])
