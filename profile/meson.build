profile = declare_dependency()
