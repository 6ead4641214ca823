perfdata = declare_dependency()
