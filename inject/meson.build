inject = declare_dependency()
