hw = declare_dependency(dependencies: [base])
