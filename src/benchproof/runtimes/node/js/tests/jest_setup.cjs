// Runs inside jest's sandbox, and hands its Jasmine to jest.cjs.
global.__benchproofSetup(jasmine, require);
