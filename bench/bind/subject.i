%module subject
%{
#include "subject.hpp"
%}
%include "subject.hpp"
