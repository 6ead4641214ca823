report = declare_dependency()
